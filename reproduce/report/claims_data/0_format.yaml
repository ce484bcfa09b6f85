# Every claim of the papers, and every target of ours. `claims.py` judges them on the committed
# records. The file is a list of groups, each with its `claims`. A group's other keys are defaults
# for those.
#
#   page, heading   the notebook, and its heading in the table of all claims
#   paper, table    whose claim it is, and the table of `published/` that its rule reads
#   target          true for a target of ours, as is every entry with no paper
#   says            the claim. {set} is the set's title, and {rival} or the like an argument.
#   published       the paper's figure or our target, unless the rule works it out: {published}
#   rule            a function of `rules.py`, or `module.function` of `measures/`
#   from, where     the experiments that it rests on, by default the page's, and which records
#   each            a list of cases, each of which gives a claim: more keys, or fields for `where`
#   over            `sets` applies the rule to each set, and joins the findings
#   basis           words to put before the rule's own
#   topic, case     the line of the front page, if it is a headline claim, and its badge there
#   section, link   the anchor of its evidence, and another page if that is elsewhere
#   smaller, stand_in   overrule what the records say of the conditions
#
# Any other key is an argument of the rule.
