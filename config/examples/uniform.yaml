# A uniform box of 164 million cells with reflecting walls, and a source that sets its node.
# These are the parameters of NVIDIA's isotropic finite-difference sample, for comparing speed and
# results with it. It needs about 4 GB of memory.
# The sample starts its wavelet abruptly, which isofd warns of.

grid:
  shape: [704, 608, 384]
  spacing: 25

model:
  velocity: 3000

time:
  steps: 600
  dt: 0.0016666666666666668     # v dt / h = 0.2

boundary:
  type: none

source:
  position: [9500, 7600, 2400]  # node (380, 304, 96)
  mode: set
  wavelet:
    type: gabor
    frequency: 10.5
    delay: 0.06
    amplitude: 1000

output:
  slices:
    - name: middle              # the vertical plane through the source
      axis: y
      at: 7600
      steps: [599]
