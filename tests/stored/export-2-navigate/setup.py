import json
from pathlib import Path

from setuptools import setup

NAME = "robolearn_controller"
FILES = ["manifest.json", "params.yaml", *json.loads((Path(__file__).parent / "manifest.json").read_text())["files"]]

setup(
    name=NAME,
    version="0.2.0",
    py_modules=[],
    data_files=[
        ("share/ament_index/resource_index/packages", [NAME]),
        (f"share/{NAME}", FILES),
        (f"lib/{NAME}", ["ros_node.py"]),
    ],
)
