"""What the worker processes run. It imports no schema, so each must come from a pickle."""


def show(message):
    return str(message), id(type(message))


def parse_and_show(cls, data):
    return str(cls.FromString(data))


def add_postage(parcel):
    parcel.stamp.pence += 10
    return parcel
