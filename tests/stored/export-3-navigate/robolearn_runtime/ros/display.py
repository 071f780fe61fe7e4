"""The route and the tracked people, as RViz shows them."""

from geometry_msgs.msg import Point, Pose, PoseStamped, Vector3
from nav_msgs.msg import Path as PathMessage
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..pilot import Pilot

PREDICTED = 1.5  # seconds for which a person's arrow reaches ahead
ROUTE_STRIDE = 3  # of the route's points, one in so many is shown


class Display:
    def __init__(self, node: Node) -> None:
        self._route = node.create_publisher(PathMessage, "~/route", 1)
        self._people = node.create_publisher(MarkerArray, "~/people", 1)

    def show(self, pilot: Pilot, header: Header) -> None:
        if not (self._route.get_subscription_count() or self._people.get_subscription_count()):
            return
        view = pilot.view()
        points = view["route"][::ROUTE_STRIDE].tolist() if "route" in view else []
        poses = [PoseStamped(header=header, pose=Pose(position=Point(x=x, y=y))) for x, y in points]
        self._route.publish(PathMessage(header=header, poses=poses))

        markers = [Marker(header=header, action=Marker.DELETEALL)]
        for number, mover in enumerate(pilot.movers().tolist()):
            markers += _person(header, number, *mover)
        self._people.publish(MarkerArray(markers=markers))


def _person(header: Header, number: int, x: float, y: float, vx: float, vy: float) -> list[Marker]:
    """A cylinder, and an arrow to where it is going."""
    shared = {"header": header, "id": number, "color": ColorRGBA(r=0.9, g=0.3, b=0.25, a=0.8)}
    middle = Pose(position=Point(x=x, y=y, z=0.25))
    way = [Point(x=x, y=y), Point(x=x + PREDICTED * vx, y=y + PREDICTED * vy)]
    return [
        Marker(ns="people", type=Marker.CYLINDER, pose=middle, scale=Vector3(x=0.6, y=0.6, z=0.5), **shared),
        Marker(ns="ways", type=Marker.ARROW, points=way, scale=Vector3(x=0.05, y=0.15), **shared),
    ]
