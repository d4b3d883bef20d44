# One shot over the Marmousi2 model, in 2D. The model is not included: supply its P velocity as raw
# float32 in m/s, 851 columns of 176 depths at 20 m, and put it beside this file or name it:
#
#   isofd-coord marmousi2.yaml --set model.velocity.file=/data/marmousi_vp_20m_176x851.bin

grid:
  shape: [851, 176]             # x and z
  spacing: 20
  weights: optimised            # fitted to the wavelet

model:
  velocity: {file: marmousi_vp_20m_176x851.bin, format: raw, axes: xz}

time:
  duration: 6.0

boundary:
  free_surface: true

source:
  position: [8500, 20]
  wavelet: {type: ricker, frequency: 5}

receivers:
  - line: {from: [0, 20], to: [17000, 20], count: 851}

output:
  traces: {interval: 0.004, formats: [npy, segy]}
  slices:
    - {name: field, every: 0.1}
