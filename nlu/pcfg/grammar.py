"""The order grammar. It refers to mention types and never to food, so it serves every menu.

Upper-case terminals are the cue catalogs of assets/language/cues.toml. Lower-case terminals are mentions,
other words and punctuation (see tokens.py). Several names in one call are alternatives. Nonterminals have
Penn Treebank categories, with a function tag after the hyphen.
"""

from nlu.labels import Act
from nlu.pcfg.actions import match_cue as cue
from nlu.pcfg.actions import match_mention as mention
from nlu.pcfg.actions import open_clause as clause
from nlu.pcfg.actions import skip_fillers as fillers
from nlu.pcfg.actions import skip_token as skip
from nlu.pcfg.combinators import Expression, Nonterminal, many, one_of
from nlu.pcfg.combinators import optional as opt
from nlu.semantics import Role

WANT, NOT, TARGET, DROP = Role.WANT, Role.NOT, Role.TARGET, Role.DROP
MENTIONS = (
    "article one count ordinal all them rest qualifier option addon style special kind name plain dish food"
)
COMMANDS = (Act.CLEAR, Act.UNDO, Act.REDO, Act.CHECKOUT, Act.ASK_CART, Act.ASK_TOTAL)


# fmt: off
def build_addon(role: Role) -> Expression:
    qualifier = mention("qualifier", role) + fillers("THE OF", "word")
    return opt(qualifier) + mention("addon style special food unknown", role)


def build_addon_list(role: Role, cues: str, tokens: str = "pause") -> Expression:
    return build_addon(role) + many(fillers(cues, tokens) + build_addon(role))


def build_halves() -> Nonterminal:
    the = opt(cue("THE"))
    side, other_side = (the + (skip(word) + opt(cue("SIDE")) | cue("SIDE")) for word in ("half", "rest"))
    refused = opt(cue("BUT")) + cue("NO") + build_addon_list(Role.NOT_ON_HALF, "OR")
    half, other_half = (build_addon_list(role, "AND") + opt(refused) | refused
                        for role in (Role.HALF, Role.OTHER_HALF))
    return Nonterminal("PP-half", one_of(
        side + opt(cue("WITH")) + half
        + opt(fillers("AND") + (side | other_side) + fillers("WITH") + other_half),
        half + cue("ON") + side + opt(fillers("AND WITH") + other_half + cue("ON") + (side | other_side))))


def build_references() -> tuple[Nonterminal, Nonterminal]:
    """Return the quantified reference ("two of them") and the definite one ("the large ham")."""
    the, count = opt(cue("THE")), mention("count one", TARGET)
    trait = mention("option addon style special kind name plain", TARGET)
    definite = Nonterminal("NP-def", one_of(
        the + trait + many(trait | cue("OF THE ONE") | skip("word") | count),
        the + count + trait + many(trait),
        the + (cue("ONE") | trait) + cue("WITH") + the + build_addon(TARGET)))
    noun = many(mention("option", TARGET)) + mention("kind name plain", TARGET) | cue("ONE")
    whole = cue("OF") + (mention("them", TARGET) + opt(noun) | definite)
    ordinal = opt(cue("THE") | skip("article")) + mention("ordinal", TARGET) + opt(count) + opt(noun)
    return Nonterminal("NP-quant", one_of(
        count + opt(whole), cue("THE") + mention("one", TARGET),
        ordinal + many(fillers("AND", "pause") + ordinal) + opt(whole),
        the + mention("rest half another", TARGET) + opt(count) + opt(noun | whole | definite),
        opt(mention("them", TARGET) + fillers("BE TO", "")) + mention("all", TARGET) + opt(count)
        + opt(whole | the + noun),
        mention("them", TARGET) + opt(count) + opt(noun))), definite


def build_order_grammar() -> Nonterminal:
    number, option, kind = mention("article one count"), mention("option"), mention("kind")
    a, the, comma = opt(skip("article")), opt(cue("THE")), opt(skip("pause"))

    # Modifiers
    requested = Nonterminal("NP-list", build_addon_list(WANT, "AND THE SOME ON OF", "word pause article slot")
                            + opt(mention("qualifier")))
    refused = build_addon_list(NOT, "OR AND THE")
    refusal = Nonterminal("NegP", one_of(
        cue("NO") + fillers("THE SOME ON WITH IT", "article word all them")
        + (refused | mention("option", NOT))
        + opt(cue("AWAY")),
        a + refused + cue("AWAY"),
        cue("JUST_NO") + build_addon(NOT) + comma + build_addon(WANT) + comma + requested))
    halves = build_halves()
    link = fillers("AND BUT ON PLEASE", "word pause stop them slot kind")
    preposition = cue("WITH PUT WANT BUT MAKE") + fillers("WITH THE SOME IT ON", "word article them")
    modifier = one_of(refusal, preposition + (requested | refusal | halves | option),
                      mention("qualifier") + requested, a + mention("style"))
    modifiers = Nonterminal("PP", link + (requested | halves | modifier) + many(link + modifier))
    details = opt(modifiers)
    late_option = (fillers("AND ON MAKE IT THE BE WANT WITH ONLY BUT", "word pause stop article them")
                   + option + opt(cue("ONE")))

    # Items
    options = option + many(option | skip("slot pause word") | cue("OF"))
    premodifiers = many(build_addon(WANT) | cue("AND OF") | skip("pause word") | option | halves
                        | mention("addon", NOT) + cue("AWAY"))
    head = mention("kind name") + opt(mention("kind name"))
    nominal = one_of(
        options + (premodifiers + head + opt(cue("ON") + a + option) | premodifiers | cue("ONE")) + details,
        opt(build_addon(WANT) + premodifiers) + head + details + opt(late_option + details))
    unmodifiable = (opt(options) + opt(mention("food kind") + opt(cue("OF"))) + mention("plain dish")
                    + many(late_option | fillers("ON THE BE TO") + kind))
    item = one_of(nominal, unmodifiable,
                  build_addon(WANT) + premodifiers + details + opt(late_option + details))
    postfix = opt(comma + mention("postfix") + details)
    counted = Nonterminal("NP", clause(Act.ADD) + number + fillers("OF THE BE ONLY", "word article")
                          + (item | preposition + (requested | refusal | halves) + details) + postfix)
    bare = Nonterminal("NP", clause(Act.ADD) + opt(cue("THE SOME") + fillers("OF", "word")) + item + postfix)
    fronted = Nonterminal("NP-topic", clause(Act.ADD) + one_of(
        requested + cue("ON"), refusal + fillers("ON WANT PLEASE NO AWAY IT", "word pause stop"),
    ) + number + nominal)

    # Edits
    quantified, definite = build_references()
    target = quantified | definite
    that = cue("IT") | target
    old = the + (build_addon_list(DROP, "AND THE") | mention("option", DROP))
    value = option | build_addon(WANT) | mention("name plain dish kind")
    new = Nonterminal("NP-new", opt(number) + value + many(value | cue("OF") | skip("word"))
                      | mention("one count"))
    copula = fillers("TO BE WITH WANT MAKE IT ON ONLY THE PUT PLEASE", "word pause article")
    predicate = Nonterminal("AP-pred", one_of(
        (option | build_addon(WANT) | halves) + premodifiers + opt(head), mention("name plain kind"), refusal,
    ) + details)
    change = Nonterminal("VP-change", clause(Act.CHANGE) + one_of(
        opt(cue("ON TO") | cue("MAKE WANT PUT")) + quantified + copula + predicate,
        opt(cue("ON TO") | cue("MAKE WANT PUT")) + definite + copula + predicate,
        cue("MAKE WANT PUT") + that + fillers("TO BE ON WITH") + new + details,
        cue("IT") + copula + predicate,
        (fillers("PUT WANT SOME THE WITH", "article") + (requested | option) | refusal) + details
        + opt(fillers("BE", "word pause slot") + cue("ON TO") + that),
        cue("REMOVE") + old + opt(cue("AWAY") | opt(cue("FROM ON")) + that),
        (the | a) + option + opt(cue("ONE")), cue("ONLY") + new, new + cue("ENOUGH"),
        opt(cue("WANT")) + mention("one count") + opt(opt(cue("OF")) + target)))
    slot = the + skip("slot word") + opt(cue("OF ON") + that)
    swap = Nonterminal("VP-swap", clause(Act.SWAP) + one_of(
        cue("SORRY") + fillers("SORRY MAKE IT TO WANT") + (new + details | refusal),
        cue("SWAP") + (old + opt(cue("ON") + that) | that | slot) + cue("TO WITH")
        + fillers("BE THE", "word") + new,
        cue("SUBSTITUTE") + new + cue("TO") + old,
        opt(cue("TO") + target + fillers("WANT")) + new + fillers("ON")
        + (cue("INSTEAD") | cue("INSTEAD_OF") + (old | a + target)),
        cue("INSTEAD_OF") + (old | target) + fillers("WANT PUT SORRY MAKE IT") + new))
    copy = Nonterminal("VP-copy", clause(Act.COPY) + one_of(
        opt(number + opt(cue("OF") | options + opt(kind) + cue("WITH"))) + cue("SAME"),
        skip("another") + opt(cue("ONE") + opt(cue("OF") + target) | opt(cue("OF")) + target)
        + opt(cue("SAME")),
        number + skip("more") + opt(opt(cue("OF")) + target), mention("double") + that,
    ) + opt(late_option) + details + opt(cue("INSTEAD_OF") + old))
    removal = Nonterminal("VP-remove", clause(Act.REMOVE) + one_of(
        cue("REMOVE") + a + target + opt(cue("AWAY") | cue("AND") + clause(Act.REMOVE) + target),
        cue("REMOVE") + cue("IT"), cue("JUST_NO") + definite, target + cue("AWAY"),
        number + skip("less") + opt(target), mention("all_but", TARGET) + target))
    ask_options = clause(Act.ASK_OPTIONS) + cue("WHAT") + opt(mention("slot kind")) + cue("OFFERED")
    command = Nonterminal("VP-command", one_of(*(clause(act) + cue(act) for act in COMMANDS), ask_options))
    edits = (change, swap, copy, removal, command)

    # The utterance. Its beginning has separate probabilities for an empty cart and for one with lines.
    parenthetical = Nonterminal("PRN", (cue("TALK") | skip("word unknown"))
                                + fillers("THE ON OF BE TO", "word") + skip(MENTIONS)
                                + fillers("THE ON OF BE", f"word slot unknown {MENTIONS}"))
    opener = cue("WANT PUT AND WITH") | skip("pause stop")
    remainder = (many(fillers("AND BUT ON THE PLEASE TO BE IT", "word pause stop unknown slot")
                      + one_of(counted, opener + counted, opener + bare, bare, *edits, parenthetical))
                 + fillers("AND ON THE PLEASE TO BE IT WANT NO", "word pause stop unknown kind slot them"))

    def build_beginning() -> Expression:
        chatter = (cue("AND BUT THE PLEASE SORRY TO BE IT WANT") | skip("word pause stop unknown slot")
                   | parenthetical)
        first = one_of(counted, cue("WANT PUT") + (counted | bare | fronted), opener + bare, fronted, *edits)
        answer = one_of(clause(Act.YES) + cue("YES"), clause(Act.NO) + cue("NOPE"),
                        clause(Act.CHANGE) + opt(cue("ON TO")) + target)
        return one_of(many(chatter) + opt(first + remainder), bare + remainder,
                      fillers("SORRY") + answer + fillers("PLEASE YES", "word pause stop"))

    return Nonterminal("S", skip("fresh") + build_beginning() | skip("ongoing") + build_beginning())
