# Born data of three flat reflectors in a smooth 2D model, which migrate.yaml turns into an image.
# It takes seconds on two CPU cores.
#
#   isofd-coord born.yaml
#   isofd-view plot born --shot 5

task: born

grid:
  size: [2000, 800]
  spacing: 12.5
  weights: optimised

model:
  velocity:
    layers: [{top: 0, value: 1800, gradient: 0.6}]

imaging:
  perturbation:                 # m/s, of either sign; a file will do as well
    layers:
      - {top: 0, value: 0}
      - {top: 255, value: 150}
      - {top: 455, value: -100}
      - {top: 655, value: 200}

time:
  duration: 1.2

source:
  wavelet: {type: ricker, frequency: 12}

shots:
  - line: {from: [200, 12.5], to: [1800, 12.5], count: 9}

receivers:
  - line: {from: [0, 12.5], to: [2000, 12.5], count: 81}

output:
  directory: born
  traces: {interval: 0.004, merge: line.sgy}
