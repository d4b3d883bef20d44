# A 3D survey of 12 shots, each recorded by a patch of receivers that moves with it. The aperture
# cuts the model down around each shot, to about 45 million cells. It suits one or several GPUs,
# or a cluster: see survey.slurm.

grid:
  shape: [641, 481, 241]
  spacing: 12.5
  weights: optimised            # fitted to the wavelet

model:
  velocity:                     # for a model of your own: {file: vp.sgy}, and no shape
    layers:
      - {top: 0, value: 1800, gradient: 0.8}
      - {top: 905, value: 3000, gradient: 0.3}
      - {top: 2105, value: 4300}
  sampling: band-limited        # each top echoes from its own depth, between the nodes too
  aperture: 500                 # metres of model kept beyond a shot's source and receivers

time:
  duration: 3.0

source:
  wavelet: {type: ricker, frequency: 14}

shots:
  - grid: {from: [2500, 2000, 20], to: [5500, 4000, 20], count: [4, 3]}

streamer:                       # x and y from the shot; z is depth
  - grid: {from: [-2000, -1500, 10], to: [2000, 1500, 10], count: [81, 16]}

output:
  traces: {interval: 0.004, formats: [segy]}

run:
  retries: 1                    # a shot whose worker fails is tried once more
