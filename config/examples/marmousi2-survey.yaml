# A towed-streamer line of 50 shots over Marmousi2. See marmousi2.yaml for the model's file.
#
#   isofd-coord marmousi2-survey.yaml                       every shot
#   isofd-coord marmousi2-survey.yaml --set run.workers=4   four at a time
#   isofd-coord marmousi2-survey.yaml --shots 20-25

grid:
  shape: [851, 176]
  spacing: 20
  weights: optimised            # fitted to the wavelet

model:
  velocity: {file: marmousi_vp_20m_176x851.bin, format: raw, axes: xz}

time:
  duration: 6.0

boundary:
  free_surface: true

source:
  wavelet: {type: ricker, frequency: 5}

shots:
  - line: {from: [4500, 10], to: [16750, 10], count: 50}    # one every 250 m

streamer:                       # x from the shot; z is depth
  - line: {from: [-100, 15], to: [-4075, 15], count: 160}

output:
  traces: {interval: 0.004, formats: [npy, segy]}
