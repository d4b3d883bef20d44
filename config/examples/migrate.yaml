# Reverse-time migration of the SEG-Y file that born.yaml writes. The file gives the shots, the
# receivers and the length of the record.
#
#   isofd-coord born.yaml
#   isofd-coord migrate.yaml
#   isofd-view plot out

task: migrate

grid:
  size: [2000, 800]
  spacing: 12.5
  weights: optimised

model:
  velocity:
    layers: [{top: 0, value: 1800, gradient: 0.6}]

source:
  wavelet: {type: ricker, frequency: 12}

observed:
  file: born/line.sgy

output:
  images: {formats: [npy, segy]}
