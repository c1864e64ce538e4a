benchmark: uvfp-vowel
name: random-forest
description: Random forest of 100 trees, as in the voice paper
model: random-forest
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
  seconds: 10.34
