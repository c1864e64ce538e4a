benchmark: uvfp-reading
name: mlp
description: Perceptron with 100 hidden units, as in the voice paper
model: mlp
training:
  seeds:
  - 0
  versions:
    python: '3.15'
    earbench: 0.1.0
    numpy: 2.5.5
    pandas: 3.1.2
    scikit-learn: 1.10.0
    scipy: 1.18.1
  seconds: 24.65
