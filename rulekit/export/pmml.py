"""Rules as a PMML 4.4 AssociationModel."""

import re
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import quoteattr

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulekit.core.errors import RulekitError
from rulekit.core.files import PathLike, atomic_write
from rulekit.core.ragged import Ragged, firsts, used_ids
from rulekit.core.threads import spans
from rulekit.table.vocabulary import Vocabulary

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINES_A_BLOCK = 2**16
_HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">
 <Header><Application name="rulekit"/></Header>
 <DataDictionary numberOfFields="2">
  <DataField name="transaction" optype="categorical" dataType="string"/>
  <DataField name="item" optype="categorical" dataType="string"/>
 </DataDictionary>
 <AssociationModel functionName="associationRules" numberOfTransactions="{n_rows}"
   minimumSupport="{support}" minimumConfidence="{confidence}" numberOfItems="{n_items}"
   numberOfItemsets="{n_itemsets}" numberOfRules="{n_rules}">
  <MiningSchema>
   <MiningField name="transaction" usageType="group"/>
   <MiningField name="item" usageType="active"/>
  </MiningSchema>
"""


def write_pmml(
    vocabulary: Vocabulary,
    sides: tuple[Ragged, Ragged],
    figures: dict[str, np.ndarray],
    n_rows: float,
    path: PathLike,
    *inputs: PathLike | None,
) -> None:
    """Write rules with their support, confidence and lift. A condition becomes an item."""
    # PMML has no NaN, which a rule gets when it is recounted on rows that it does not cover.
    figures = {name: np.nan_to_num(values) for name, values in figures.items()}
    lines = _document(vocabulary, Ragged.concat(sides), figures, n_rows)
    with atomic_write(path, *inputs) as scratch, open(scratch, "wb") as stream:
        stream.writelines(text.encode() for text in lines)


def _document(
    vocabulary: Vocabulary, sides: Ragged, figures: dict[str, np.ndarray], n_rows: float
) -> Iterator[str]:
    n_rules = len(sides) // 2
    groups = sides.groups()
    ids, itemsets = used_ids(sides.take(firsts(groups)), len(vocabulary))
    yield _HEAD.format(
        n_rows=round(n_rows),
        n_items=len(ids),
        n_itemsets=len(itemsets),
        n_rules=n_rules,
        **{name: values.min(initial=1) for name, values in figures.items()},
    )
    for number, i in enumerate(ids.tolist(), 1):
        yield f'  <Item id="{number}" value={_attribute(str(vocabulary.entries[i]))}/>\n'
    for block in spans(len(itemsets), _LINES_A_BLOCK):
        part = itemsets.span(block)
        references = _joined('<ItemRef itemRef="', part.ids + 1, '"/>')
        members = pc.binary_join(pa.ListArray.from_arrays(part.offsets, references), "")
        numbers = np.arange(block.start, block.stop) + 1
        yield from _joined('  <Itemset id="', numbers, '">', members, "</Itemset>\n").to_pylist()
    antecedent, consequent = groups.reshape(2, n_rules) + 1
    columns = {"id": np.arange(n_rules), "antecedent": antecedent, "consequent": consequent}
    for block in spans(n_rules, _LINES_A_BLOCK):
        pairs = [(f' {name}="', v[block], '"') for name, v in (columns | figures).items()]
        yield from _joined("  <AssociationRule", *sum(pairs, ()), "/>\n").to_pylist()
    yield " </AssociationModel>\n</PMML>\n"


def _joined(*parts: Any) -> pa.Array:
    texts = [pa.array(p).cast(pa.string()) if isinstance(p, np.ndarray) else p for p in parts]
    return pc.binary_join_element_wise(*texts, "")


def _attribute(text: str) -> str:
    if _NOT_IN_XML.search(text):
        raise RulekitError(
            f"XML cannot hold the control character in {text!r}. Write JSON instead."
        )
    return quoteattr(text)
