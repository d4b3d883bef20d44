# One shot over three flat layers. It takes seconds on two CPU cores.
#
#   isofd-coord layered.yaml
#   isofd-view plot out

grid:
  size: [2000, 750, 1000]       # metres along x, y and z (depth)
  accuracy: 0.01                # the trace error to aim for; it picks the spacing

model:
  velocity:
    layers:
      - {top: 0, value: 1600}
      - {top: 300, value: 2200, gradient: 0.5}    # m/s, and m/s more for each metre down
      - {top: 650, value: 3200}

time:
  duration: 1.0

source:
  position: [700, 375, 25]
  wavelet: {type: ricker, frequency: 12}

receivers:
  - line: {from: [0, 375, 25], to: [2000, 375, 25], count: 161}

output:
  slices:
    - {name: xz, axis: y, at: 375, every: 0.025}
