"""Gymnasium faces of the world and the crowd. Importing this registers them."""

from vecsim.errors import require

_gymnasium = require("gymnasium", "learn")
_gymnasium.register("vecsim/Offloading-v0", entry_point="vecsim.envs.offloading:OffloadingEnv")
_gymnasium.register("vecsim/Evacuation-v0", entry_point="vecsim.envs.evacuation:EvacuationEnv")
