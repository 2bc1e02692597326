"""Widgets and pictures for notebooks. Python works everything out; the JavaScript in `widgets/` only draws."""

from irlab.views.bank_explorer import BankExplorer
from irlab.views.gpu_pictures import model_against_hardware, speed_picture
from irlab.views.layout_pictures import fragment_picture, swizzle_picture
from irlab.views.profile_explorer import ProfileExplorer
from irlab.views.rule_explorer import RuleExplorer
from irlab.views.shape_explorer import ShapeExplorer
from irlab.views.solver_explorer import SolverExplorer

__all__ = [
    "BankExplorer",
    "ProfileExplorer",
    "RuleExplorer",
    "ShapeExplorer",
    "SolverExplorer",
    "fragment_picture",
    "model_against_hardware",
    "speed_picture",
    "swizzle_picture",
]
