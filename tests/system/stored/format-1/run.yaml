# The job whose files are in out/. Every part of a checkpoint is in use: density, absorbing layers,
# a free surface, slices and traces.
grid: {shape: [16, 12], spacing: 10, order: 4}
model:
  velocity: {layers: [{top: 0, value: 1500}, {top: 65, value: 2500}]}
  density: {layers: [{top: 0, value: 1000}, {top: 65, value: 2000}]}
time: {steps: 120, dt: 0.002}
boundary: {width: 6, free_surface: true}
source:
  wavelet: {type: ricker, frequency: 9, delay: 0.13}
shots: [[42, 33], [97, 33]]
receivers: [[121, 24], [15, 81]]
output:
  traces: {interval: 0.008, formats: [npy, segy]}
  slices: [{name: xz, steps: [70, 120]}]
run: {workers: 1, threads: 1}
