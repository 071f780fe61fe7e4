"""All that only the navigate task needs: its worlds, maps, routes, critics and control loop."""
