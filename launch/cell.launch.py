"""The cell under `ros2 launch`. Its nodes come from the table that `inspection cell` uses."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node

from inspection.cell.errors import CellError
from inspection.wire.claim import claim_namespace
from inspection.wire.graph import PACKAGE, processes
from inspection.workflows.cell import configure, prepare
from launch import LaunchDescription

ARGUMENTS = {
    "config": "The cell's configuration file. The other arguments override it.",
    "model": "A file from `inspection teach`. Without one, the simulator gets a demo model.",
    "source": "sim (the default), drivers, or a folder of photos.",
    "parts": "End after this many parts.",
    "namespace": "The ROS namespace of the cell.",
    "overlays": "A folder in which to save each photo with its defects marked.",
}


def end_with_node(event, context):
    """The cell ends with its first node. Only an exception makes `ros2 launch` exit with 1."""
    if context.is_shutdown:
        return None
    if event.returncode:
        raise CellError(f"{event.process_name} ended with status {event.returncode}")
    return Shutdown(reason=f"{event.process_name} has ended")


def start_nodes(context):
    """The nodes, once the arguments are known."""
    options = {name: context.launch_configurations[name] or None for name in ARGUMENTS}
    file = options.pop("config")
    config = configure(Path(file) if file else None, **options)
    model = prepare(config)
    config, claim = claim_namespace(config)
    nodes = [
        Node(
            package=PACKAGE,
            executable=process.executable,
            arguments=list(process.arguments),
            additional_env=process.environment,
            output="screen",
            on_exit=end_with_node,
        )
        for process in processes(config, model, exit_at_end=True)
    ]
    return [RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: claim.close())), *nodes]


def generate_launch_description():
    """What `ros2 launch` calls."""
    declared = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start_nodes)])
