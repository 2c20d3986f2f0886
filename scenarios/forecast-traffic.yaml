# Eight weeks of commuter traffic past three RSUs, in half-hour bins: a series for the forecasting study.
#     vecsim run forecast-traffic --out traffic
#     vecsim run forecast --set series.file=null --set series.results=traffic --set series.rsu=1
description: Eight weeks of daily traffic, whose RSUs' energy can be forecast
seed: 1
duration: 8 weeks
timeline_step: 30 min

vehicles:
  mobility:
    model: highway
    length: 1500 m
    arrival_rate: 2/min
    speed: 50 km/h
    # A morning and an evening rush. The shape is invented, not fitted to counts.
    period: 1 d
    profile: {0 h: 0.15, 2 h: 0.08, 5 h: 0.3, 6 h: 0.8, 7 h: 1.6, 8 h: 1.9, 9 h: 1.2, 10 h: 0.9, 12 h: 1.0,
              15 h: 1.3, 16 h: 1.7, 17 h: 2.0, 18 h: 1.4, 19 h: 0.9, 20 h: 0.6, 22 h: 0.35}

tasks:
  perception:
    rate: 1.5/min
    size: 2 Mbit
    cycles_per_bit: 1000
    deadline: 3 s
    # Time 0 is a Monday's midnight, and weekends are quieter.
    period: 1 week
    profile: {0 d: 1, 5 d: 0.6}

rsus: {count: 3}
servers: {threads: 2, frequency: 3 GHz}
schedulers: [nearest]
