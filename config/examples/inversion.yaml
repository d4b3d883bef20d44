# Full-waveform inversion, from a velocity that only rises with depth.
#
#   isofd-coord inversion-data.yaml     models the data, into out-data
#   isofd-invert inversion.yaml         writes out/velocity.npy and out/report.html

grid: {shape: [121, 51], spacing: 20}

model:
  velocity:
    layers: [{top: 0, value: 1800, gradient: 1}]

boundary: {width: 12}

source:
  wavelet: {frequency: 7}

observed: {file: out-data}      # it gives the shots, the receivers and the duration

inversion:
  stages:
    - {max_frequency: 4, iterations: 8, smoothing: 60}
    - {max_frequency: 7, iterations: 8}
    - {iterations: 8}
  smoothing: 30                 # metres
  bounds: [1500, 3200]
  fixed_above: 100
