"""Explaining a solution: the report, what-if studies, and their pictures."""

from pdg_bridge._reports.report import Report
from pdg_bridge._reports.report import build_report as build_report
from pdg_bridge._reports.what_if import WhatIf, leave_one_out, sweep

__all__ = ["Report", "WhatIf", "leave_one_out", "sweep"]
