"""What an edit summary says: whether it cites neutrality, and whether it reverts."""

import re

# Parts that the editor did not write as a justification: section names, user names, quoted page
# text in automatic summaries, and addresses.
_NOT_THE_EDITORS_WORDS = re.compile(
    r"""
      /\*.*?(?:\*/|$)
    | \[\[:?(?:user|user[ _]talk|special):[^\]]*(?:\]\]|$)
    | \buser(?:[ _]talk)?:\S+
    | \b(?:(?:created|replaced)\ (?:page|content)\ with|new\ page:).*
    | \bredirect(?:ed|ing)(?:\ page)?\ to.*
    | \b(?:edits?|version|revision(?:\ \d+)?)\ by\ \S+
    | https?://\S+
    """,
    re.I | re.X | re.S,
)
_POV = re.compile(
    r"""
    (?<![a-z])
    (?: (?:rmv?|rem|rv|de|un|non|anti|more|less|wp)?n{0,2}(?:pov){1,9}
        (?:s|e?d|ing|ed|ers?|is[hm]|y|ness|ity|i[sz](?:e|ed|ing|ation)|if(?:y|ied|ying|ication)
           |push(?:ing|ers?)?|fix)?
      | (?:n\.)?p\.o\.v
    )
    (?![a-z])(?![- ]ray\b)(?!\ (?:shots?|camera|characters?|porn\w*|videos?|series|documentary)\b)
    """,
    re.I | re.X,
)
_NEUTRAL = re.compile(
    r"(?<![a-z])(?:non|un)?neutral(?:ity|ly|ness|i[sz](?:e[ds]?|ing|ation))?(?![a-z])", re.I
)
_OTHER_NEUTRALITY = re.compile(
    r"""
      \b(?:carbon|climate|co2|net|network|internet|energy|revenue|cost|tax|charge|ph|electrically
          |market|risk|swiss|irish|swedish|belgian|austrian|finnish|dutch|armed|military|wartime
          |permanent|perpetual|chaotic|lawful|technology|vendor|platform
          |(?:remained|stayed|declared)(?:\ its)?|(?:policy|declaration|proclamation)\ of)
       [\s_-]+neutral\w*
    | \bneutral\w*[\s_-]+
      (?:acts?|zones?|countr(?:y|ies)|nations?|powers?|ports?|ships?|shipping|waters|territor(?:y|ies)
        |venues?|sites?|grounds?|fields?|courts?|stadiums?|gears?|wires?|conductors?|currents?|atoms?
        |particles?|molecules?|ph|solutions?|buoyancy|axis|density|theory|mutations?|evolution|monism
        |milk|bay|moresnet|spirits?|colou?rs?|vowels?|elements?|antibod(?:y|ies)|agents?|reactions?
        |pacts?|treat(?:y|ies)|patrol|laws?|evil|switzerland|sweden|ireland
        |(?:in|during)\ (?:the\ )?(?:\w+\ )?(?:world\ )?(?:war|ww\w+)
        |(?:of\ )?(?:the\ |an?\ )?(?:acids?|toxins?|virus(?:es)?|enemy|threats?))\b
    """,
    re.I | re.X,
)
_POINT_OF_VIEW = re.compile(
    r"""
      \b(?:remov\w*|rmv?|less|reduc\w*|biased|personal|one-sided|subjective|fix\w*)
      \ (?:(?:a|an|some|the)\ )?point[\ -]of[\ -]view
    | point[\ -]of[\ -]view\ (?:statement|word|language|push|comment|remov|issue|problem)
    | ^\W*point[\ -]of[\ -]view\W*$
    """,
    re.I | re.X,
)
_REVERT = re.compile(
    r"""
      (?<![a-z])(?:rv[vt]?|rvt?d|rvrt|rvn?pov|revert(?:s|ed|ing)?|reversion|undid|undo(?:ing|ne)?
                  |roll(?:ed|ing)?[\ -]?back)(?![a-z])
    | ^\W*(?:rev\b|r/v\b)
    | \b(?:restor\w*|back\ to|return\w*\ to)\b[^.;,]{0,40}\b(?:version|revision)\b
    """,
    re.I | re.X,
)
_NOT_A_REVERT = re.compile(
    r"\b(?:not|don'?t|stop|before|instead of|rather than|without|no need to|free to)"
    r"(?: (?:a|just|simply|blindly|you))? (?:revert|rv|undo)\w*",
    re.I,
)


def _own_words(summary: str) -> str:
    return _NOT_THE_EDITORS_WORDS.sub(" ", summary[:2000])


def cites_neutrality(summary: str) -> bool:
    words = _own_words(summary)
    return bool(
        _POV.search(words)
        or _NEUTRAL.search(_OTHER_NEUTRALITY.sub(" ", words))
        or _POINT_OF_VIEW.search(words)
    )


def announces_revert(summary: str) -> bool:
    return bool(_REVERT.search(_NOT_A_REVERT.sub(" ", _own_words(summary))))
