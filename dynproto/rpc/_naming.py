"""Finding services and methods by names that may be shortened."""

from dynproto import DescriptorPool, MethodDescriptor, NotFoundError, ServiceDescriptor


def check_pool(pool: object) -> None:
    if not isinstance(pool, DescriptorPool):
        raise TypeError(f"pool must be one that dynproto.load gave, got {type(pool).__name__}")


def services_of(pool: DescriptorPool) -> list[ServiceDescriptor]:
    services = (each for file in pool.files for each in file.services_by_name.values())
    return sorted(services, key=lambda service: service.full_name)


def path_of(each: ServiceDescriptor | MethodDescriptor) -> str:
    if isinstance(each, ServiceDescriptor):
        return each.full_name
    return f"{each.containing_service.full_name}/{each.name}"


def find(pool: DescriptorPool, name: str) -> ServiceDescriptor | MethodDescriptor:
    wanted = "." + name.replace("/", ".").removeprefix(".")
    everything: list[ServiceDescriptor | MethodDescriptor] = []
    for service in services_of(pool):
        everything += [service, *service.methods]
    matches = [each for each in everything if f".{each.full_name}" == wanted] or [
        each for each in everything if f".{each.full_name}".endswith(wanted)
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise NotFoundError(f"{name!r} is ambiguous; which of {', '.join(map(path_of, matches))}?")
    names = [path_of(each) if "." in name or "/" in name else each.name for each in everything]
    raise NotFoundError(f"no service or method is named {name!r}", name, lambda: names)


def find_method(pool: DescriptorPool, name: str) -> MethodDescriptor:
    found = find(pool, name)
    if not isinstance(found, MethodDescriptor):
        methods = ", ".join(each.name for each in found.methods)
        raise NotFoundError(f"{found.full_name} is a service; its methods are {methods}")
    return found
