# The DGQL paper's comparison, GQL against DGQL over 200 episodes, on the simulated series.
# The figure `forecast-episodes` is its Figure 2. The paper averages 20 runs: --set replications=20
extends: forecast
description: The learning curves of GQL and DGQL as published
horizon: null   # one step
replications: 3
forecasters: [dgql-paper, gql, persistence]
