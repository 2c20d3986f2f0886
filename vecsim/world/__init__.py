"""The offloading study: vehicles, RSUs, links and servers on SimPy's clock."""
