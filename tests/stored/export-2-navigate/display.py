"""The route and the tracked people, as RViz shows them."""

from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PoseStamped
from nav_msgs.msg import Path as PathMessage
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from .loop import ControlLoop

PREDICTED = 1.5  # seconds for which a person's arrow reaches ahead


class Display:
    def __init__(self, node: Any) -> None:
        self.route, self.people = (
            node.create_publisher(PathMessage, "~/route", 1),
            node.create_publisher(MarkerArray, "~/people", 1),
        )

    def show(self, loop: ControlLoop, header: Header) -> None:
        if not (self.route.get_subscription_count() or self.people.get_subscription_count()):
            return
        view, route = loop.view(), PathMessage(header=header)
        for x, y in view.get("route", np.zeros((0, 2)))[::3].tolist():
            route.poses.append(PoseStamped(header=header))
            route.poses[-1].pose.position = Point(x=x, y=y)
        markers = [Marker(header=header, action=Marker.DELETEALL)]
        for number, (x, y, vx, vy) in enumerate(view.get("movers", np.zeros((0, 4))).tolist()):
            shared = {"header": header, "id": number, "color": ColorRGBA(r=0.9, g=0.3, b=0.25, a=0.8)}
            body, arrow = (
                Marker(ns="people", type=Marker.CYLINDER, **shared),
                Marker(ns="ways", type=Marker.ARROW, **shared),
            )
            body.pose.position, arrow.points = (
                Point(x=x, y=y, z=0.25),
                [Point(x=x, y=y), Point(x=x + PREDICTED * vx, y=y + PREDICTED * vy)],
            )
            body.scale.x, body.scale.y, body.scale.z, arrow.scale.x, arrow.scale.y = 0.6, 0.6, 0.5, 0.05, 0.15
            markers += [body, arrow]
        self.route.publish(route)
        self.people.publish(MarkerArray(markers=markers))
