import json
import logging

from mangaassist.telemetry.logs import JsonFormatter, fields, request_id
from mangaassist.telemetry.metrics import Metric, Metrics


def test_a_shopper_s_text_cannot_forge_a_log_line():
    record = logging.makeLogRecord({"msg": "turn ended", **fields(id='x"\n{"level":"ERROR"}\x1b[2J')})
    reset = request_id.set("r-1")
    line = JsonFormatter().format(record)
    request_id.reset(reset)
    assert line.isprintable()
    assert json.loads(line).items() >= {"id": record.fields["id"], "request_id": "r-1"}.items()


def test_a_metric_line_declares_each_value_and_dimension_that_it_holds(capsys):
    Metrics("dev").emit({Metric.CHATS: 1, Metric.TIME_TO_FIRST_TOKEN: 12.5}, "horror-v1")
    line = json.loads(capsys.readouterr().out)
    (declared,) = line["_aws"]["CloudWatchMetrics"]
    assert [(line[metric["Name"]], metric["Unit"]) for metric in declared["Metrics"]] == [
        (1, "Count"),
        (12.5, "Milliseconds"),
    ]
    assert [[line[name] for name in names] for names in declared["Dimensions"]] == [
        ["dev"],
        ["dev", "horror-v1"],
    ]
