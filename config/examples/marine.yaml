# A marine shot in 3D: a sea surface, a sea floor with a density contrast, an array of three guns
# and five towed streamers, at UTM coordinates. It suits a GPU.

grid:
  shape: [401, 161, 251]
  spacing: [12.5, 12.5, 10]
  accuracy: 0.03                # on this spacing: picks the order and the absorbing layers
  origin: [451000, 6782000, 0]  # easting, northing, depth

model:
  velocity:
    layers:
      - {top: 0, value: 1490}                     # water
      - {top: 305, value: 1750, gradient: 0.7}    # sediments
      - {top: 1205, value: 2900, gradient: 0.3}
      - {top: 1905, value: 4200}                  # chalk
  density:
    layers:
      - {top: 0, value: 1025}
      - {top: 305, value: 1900}
      - {top: 1205, value: 2250}
      - {top: 1905, value: 2550}

time:
  duration: 3.0

boundary:
  free_surface: true            # gives the ghosts and the surface multiples

source:
  position: [455500, 6783000, 6]
  wavelet: {type: ricker, frequency: 12}
  array:
    - {offset: [0, -8, 0], amplitude: 0.8}
    - {offset: [0, 0, 0]}
    - {offset: [0, 8, 0], amplitude: 0.8}

streamer:                       # x and y from the source; z is depth. Traces run cable by cable.
  - line: {from: [-150, -200, 15], to: [-4125, -200, 15], count: 160}
  - line: {from: [-150, -100, 15], to: [-4125, -100, 15], count: 160}
  - line: {from: [-150, 0, 15], to: [-4125, 0, 15], count: 160}
  - line: {from: [-150, 100, 15], to: [-4125, 100, 15], count: 160}
  - line: {from: [-150, 200, 15], to: [-4125, 200, 15], count: 160}

output:
  traces: {interval: 0.004, formats: [npy, segy]}
  slices:
    - {name: inline, axis: y, at: 6783000, every: 0.05}
    - {name: seafloor, axis: z, at: 300, every: 0.1}
