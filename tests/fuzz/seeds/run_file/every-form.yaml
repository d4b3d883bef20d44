%YAML 1.2
---
grid: {shape: [41, 31, 21], spacing: [10, 12.5, 5], origin: 0, order: 12}
model:
  velocity:
    file: vp.sgy
    format: segy
    unit: km/s
    axes: zxy
    headers: {inline: 9, crossline: 21}
  density:
    layers:
      - {top: 0, value: 1e3}
      - {top: 50, value: 2_200, gradient: 0.5}
  aperture: 500
time: {duration: 1.0, dt: auto, dispersion_correction: no}
boundary: {type: pml, width: 10, free_surface: true}
source:
  wavelet: {file: "w.txt", dt: !!float 0.001}
  array: [[0, 0, 0], {offset: [5, 0, 0], delay: 0.01}]
shots: &points
  - [100, 100, 20]
  - line: {from: [0, 80, 20], to: [200, 80, 20], count: 3}
  - grid: {from: [0, 0, 20], to: [200, 160, 20], count: [2, 2]}
  - file: 'points.csv'
receivers: *points
streamer: ~
output:
  traces: {interval: 0.002, formats: [npy, segy]}
  slices:
    - {name: xz, axis: y, at: 80, every: 0.05}
    - {name: last, steps: [5, 9]}
run: {backend: cpu, workers: 2, devices: [0, 1], halo: staged, steps_per_pass: 1}
...
