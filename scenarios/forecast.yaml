# The energy that an RSU's server will use over the next two hours.
#
# The series is SIMULATED: it is RSU 1 of the scenario `forecast-traffic`, and
# `python analysis/forecast_series.py` writes the file again.
kind: forecast
description: The next two hours of a simulated RSU's energy, by DGQL and baselines

series:
  file: forecast-rsu-energy.csv   # or your own meter file: the time and value columns are found
  simulated: true                 # remove this for real readings
  # value: Load (kW)              # needed where several columns could be the load; the others become features
  # dates: day-first              # needed where 01/02/2024 could be either
  # extras: [temperature.csv]     # more features, from other files
  # results: traffic              # in place of `file`: a results folder, with `rsu` and `quantity`

horizon: 2 h                        # a multiple of the readings' step; errors are those at this lead
split: {validation: 0.1, test: 0.2} # the last shares of the time span
interval: 90%

seed: 1
replications: 1
# Also `dqn` and `gql`. The first is the baseline. With options: {name: dgql, networks: 4}
forecasters: [dgql, dgql-paper, persistence, seasonal, ridge, boosting]
