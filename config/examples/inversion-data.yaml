# The "field data" of inversion.yaml: 8 shots over flat layers, one of which is slow.

grid: {shape: [121, 51], spacing: 20}

model:
  sampling: band-limited
  velocity:
    layers:
      - {top: 0, value: 1800, gradient: 1}
      - {top: 310, value: 1950}
      - {top: 450, value: 2400, gradient: 0.5}
      - {top: 710, value: 2700}

time: {duration: 1.8}

boundary: {width: 12}

source:
  wavelet: {frequency: 7}

shots:
  - line: {from: [80, 40], to: [2320, 40], count: 8}

receivers:
  - line: {from: [0, 40], to: [2400, 40], count: 61}

output: {directory: out-data}
