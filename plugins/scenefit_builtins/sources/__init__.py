"""The built-in sources."""

from scenefit import Component
from scenefit_builtins.sources.dead_leaves import DeadLeaves
from scenefit_builtins.sources.fragments import Fragments
from scenefit_builtins.sources.images import Images
from scenefit_builtins.sources.manifest import Manifest
from scenefit_builtins.sources.middlebury import Middlebury
from scenefit_builtins.sources.presets import Kitti, Nyu
from scenefit_builtins.sources.samples import Samples

COMPONENTS: list[type[Component]] = [Images, Middlebury, Manifest, Kitti, Nyu, DeadLeaves, Fragments, Samples]
