from workbench.detector import Monitor
from workbench.plugins.detectors.cumulative_sum import SumDetector, SumMonitor


class CUSUM(SumDetector):
    """Adds up how far the errors lie above their mean, never going below zero, and signals at a threshold.

    Page (1954).
    """

    def start(self) -> Monitor:
        return SumMonitor(self)
