"""Calls everything in the typelib and the Python package: walk.py DEVICE FIRST_SEED ROUNDS

Any exception is fine. A crash, a hang or a GLib warning ends the program, whose last line then
names the call and its seed. At the end it lists whatever never succeeded. It writes files to the
working folder.
"""

import contextlib
import faulthandler
import inspect
import sys
import warnings

import gi
from arguments import SETTINGS, Arguments
from formats import NAMES
from gi.repository import GLib, GObject
from gtensor._library import Gtensor
from support import debug, leaks_ignored

import gtensor as gt

EXTRA_ROUNDS = 300  # for calls that few arguments suit
INFOS = gi.Repository.get_default().get_infos("Gtensor")
CLASSES = [info for info in INFOS if isinstance(info, gi._gi.ObjectInfo)]


def type_of(argument):
    """PyGObject 3.52 renamed these methods."""
    return (getattr(argument, "get_type_info", None) or argument.get_type)()


def length_index(kind):
    return (getattr(kind, "get_array_length_index", None) or kind.get_array_length)()


def parameters(function):
    arguments = function.get_arguments()
    lengths = {length_index(type_of(argument)) for argument in arguments}
    return [
        argument
        for index, argument in enumerate(arguments)
        if index not in lengths and argument.get_direction() == gi._gi.Direction.IN
    ]


def typed_argument(source, parameter):
    name, kind = parameter.get_name(), type_of(parameter)
    tag, interface = kind.get_tag_as_string(), kind.get_interface()
    if parameter.may_be_null() and (name.endswith("out") or source.pick(False, True)):
        return source.pick(*[None] * 7, source.fitting("tensor"))
    if isinstance(interface, gi._gi.EnumInfo):
        return source.pick(*[value.get_value() for value in interface.get_values()])
    if interface and interface.get_name() != "Tensor" and name != "field":
        return source.instance(interface.get_name())
    if tag == "gdouble":
        return {"low": 0.0, "high": 4.0}.get(name, 1.0)
    if tag == "utf8" and name == "axes":
        return source.pick("RAS", "LP")
    if tag == "array" and name == "values":
        return source.numbers(source.shape, "float64").to_values()
    return 0 if name == "index" else source.fitting(name)


def run_to_the_end(function, call, cancellable, *_):
    outcome = []
    with leaks_ignored():  # PyGObject 3.42 loses 32 bytes for each callback
        function(call, cancellable, lambda _, result, data: outcome.append(result), None)
    while not outcome:
        GLib.MainContext.default().iteration(True)
    for _ in range(2):
        with contextlib.suppress(GLib.Error):
            call.run_finish(outcome[0])


def introspected(function, owner=None):
    """Goes round the Python package, which replaces many methods."""
    wanted = parameters(function)

    def call(source):
        arguments = [source.often(typed_argument(source, parameter)) for parameter in wanted]
        if function.is_constructor():
            arguments.insert(0, getattr(Gtensor, owner))
        elif function.is_method():
            arguments.insert(0, source.often(source.instance(owner)))

        if function.get_name() == "run_async":
            return run_to_the_end(function, *arguments)
        if function.get_name() == "set_stream" and arguments[0] != "cpu":
            arguments[1] = 0  # a handle is an address, which nothing can check
        return function(*arguments)

    return call


def setting(owner, name):
    def call(source):
        kind = getattr(Gtensor, owner)
        value = source.often(source.pick(kind().get_property(name), source.fitting(name)))
        operator = kind(**{name: value}) if source.pick(False, True) else kind()
        if source.pick(False, True):
            setattr(operator.props, name, value)
        else:
            operator.set_property(name, value)
        return operator.get_property(name)

    return call


def in_python(function, owner=None):
    wanted = list(inspect.signature(function).parameters.values())

    def argument(source, name):
        if name == "self" or (name == "other" and owner == "CoordinateMap"):
            return source.often(source.instance(owner), owner)
        return source.often(source.fitting("tensor" if name == "out" else name))

    def call(source):
        listed, named = [], {}
        for parameter in wanted:
            if parameter.kind == parameter.VAR_KEYWORD:
                names = source.random.sample(sorted(SETTINGS), source.pick(0, 0, 1, 2))
                named |= {name: argument(source, name) for name in names}
            elif parameter.default is parameter.empty:
                listed.append(argument(source, parameter.name))
            elif source.random.random() < 0.3:
                named[parameter.name] = argument(source, parameter.name)
        return function(*listed, **named)

    return call


def everything():
    for info in INFOS:
        if isinstance(info, gi._gi.FunctionInfo):
            yield info.get_symbol(), introspected(info)

    for info in CLASSES:
        owner = info.get_name()
        for method in info.get_methods():
            yield method.get_symbol(), introspected(method, owner)
        for spec in GObject.list_properties(getattr(Gtensor, owner)):
            yield f"{owner}:{spec.name}", setting(owner, spec.name.replace("-", "_"))
        for name, member in vars(getattr(Gtensor, owner)).items():
            member = getattr(member, "fget", None) or getattr(member, "__func__", member)
            special = name in ("__getitem__", "__setitem__", "__len__", "__reduce__", "__dlpack__")
            # `tolist` is NumPy's, which would make 2^31 empty lists of an empty tensor.
            if inspect.isfunction(member) and (special or name[0] != "_") and name != "tolist":
                yield f"{owner}.{name}", in_python(member, owner)

    for name, member in vars(gt).items():
        if inspect.isfunction(member):
            yield f"gt.{name}", in_python(member)


def read(result):
    """A result must be usable: the sanitizers see to the rest."""
    for part in result if isinstance(result, tuple) else [result]:
        part = getattr(part, "tensor", part)
        if isinstance(part, gt.Tensor):
            with contextlib.suppress(GLib.Error):
                part.to_bytes()


def main(device, first_seed, rounds):
    GLib.log_set_always_fatal(GLib.LogLevelFlags.LEVEL_WARNING | GLib.LogLevelFlags.LEVEL_CRITICAL)
    warnings.simplefilter("always")
    faulthandler.enable()
    debug.gtensor_debug_limit_allocations(4 << 20)
    for name in NAMES:
        noise = gt.zeros((4, 3), "uint8")
        (gt.PointCloud(noise) if name.endswith(".ply") else noise).save(name)

    calls = dict(everything())
    never_succeeded = set(calls)
    for seed in range(first_seed, first_seed + rounds + EXTRA_ROUNDS):
        faulthandler.dump_traceback_later(60, exit=True)
        for number, (name, call) in enumerate(calls.items()):
            if seed >= first_seed + rounds and name not in never_succeeded:
                continue
            print(name, seed, file=sys.stderr)
            with contextlib.suppress(Exception):
                read(call(Arguments(device, 1000 * seed + number)))
                never_succeeded.discard(name)
            gt.set_num_threads(2)
            Gtensor.limit_threads(0)
        gt.device(device).synchronize()
    print(*sorted(never_succeeded))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
