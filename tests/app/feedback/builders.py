from app.feedback.flag import Flag

COKE = "(DRINKORDER (NUMBER 1 ) (DRINKTYPE COKE ) )"
SPRITE = "(DRINKORDER (NUMBER 1 ) (DRINKTYPE SPRITE ) )"


def build_flag(text="a coke", **fields):
    return Flag(**{"text": text, "menu": "Pizza", "menu_version": "1", **fields})


def build_order(*items):
    return " ".join(["(ORDER", *items, ")"])
