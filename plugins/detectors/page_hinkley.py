from pydantic import Field

from workbench.detector import Monitor
from workbench.plugins.detectors.cumulative_sum import SumDetector, SumMonitor


class PageHinkley(SumDetector):
    """Keeps a slowly fading sum of how far the errors lie above their mean, and signals at a threshold.

    Page (1954); Hinkley (1971). Unlike CUSUM's, the sum may go below zero, so a good spell buys credit.
    """

    title = "Page–Hinkley"

    fading: float = Field(0.9999, gt=0, le=1)
    """Each row multiplies the sum by this."""

    def start(self) -> Monitor:
        return SumMonitor(self, self.fading)
