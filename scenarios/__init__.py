"""The shipped scenarios, installed as `vecsim.shipped`."""
