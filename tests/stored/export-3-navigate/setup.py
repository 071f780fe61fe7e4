import json
from pathlib import Path

from setuptools import setup

NAME = "robolearn_controller"
FILES = ["manifest.json", "params.yaml", *json.loads((Path(__file__).parent / "manifest.json").read_text())["files"]]

setup(
    name=NAME,
    version="0.3.0",
    py_modules=[],
    data_files=[
        ("share/ament_index/resource_index/packages", [NAME]),
        *((str(Path("share", NAME, file).parent), [file]) for file in FILES),
        (f"lib/{NAME}", ["ros_node.py"]),
    ],
)
