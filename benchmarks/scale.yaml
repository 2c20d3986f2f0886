description: 10,000 vehicles and 400 RSUs on 400 km, making a little over ten million tasks.
extends: throughput.yaml
duration: 2100 s
vehicles:
  mobility: {length: 400 km, arrival_rate: 0.7/s, speed: 100 km/h}
