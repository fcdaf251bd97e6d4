"""The words with which shoppers chat and ask, as opposed to those that describe a story."""

from mangaassist.catalog.language.text import STOP_WORDS, word_set

PRODUCT = word_set(
    """manga mangas manhwa manhua comic comics book books series story stories title titles read reads
    reading volume volumes vol chapter chapters genre genres plot anime stuff one ones tale tales"""
)
ASKING = word_set(
    """recommend recommends recommended recommending recommendation recommendations reccomend recomend
    reccommend recomendation recomendations reccomendation reccomendations rec recs recc reccs suggest
    suggestion suggestions something somethin smth sth anything looking searching want wants wanna wanted
    need craving mood show gimme pick picks idea ideas options next similar another else others popular
    bestseller bestsellers bestselling trending surprise bored browse browsing classics beginner beginners
    seeking"""
)
"""Any of these asks for titles."""
PRAISE = word_set(
    """like liked likes liking love loved loves loving luv enjoy enjoyed enjoying enjoys adore adored adores
    fan fans favorite favourite favorites favourites fave fav faves finished finishing binged binging
    bingeing devoured reread rereading completed obsessed hooked addicted prefer dig dug"""
)
DISLIKE = word_set("hate hated hates dislike disliked dislikes dropped avoid avoiding skip tired sick")
NEGATION = DISLIKE | word_set(
    """no not non without sans minus except excluding exclude zero never none nothing neither nor less dont
    doesnt didnt isnt arent cant cannot wont shouldnt"""
)
SHOP = word_set(
    """stock stocked carry sell buy purchase price cost costs available availability copy copies author
    wrote written writes drew synopsis summary summarize summarise details info information describe explain
    worth ongoing complete sequel sequels prequel rated rating suitable appropriate review reviews opinion
    edition deluxe omnibus paperback hardcover preorder shelf draws artwork overrated buying thoughts"""
)
"""Any of these asks about a title."""
PLEASANTRY = word_set(
    """hi hii hello hey heya hiya howdy yo sup greetings morning afternoon evening thanks thank thx ty
    cheers appreciate appreciated bye goodbye cya goodnight later welcome ok okay k yes yeah yep yup nope
    nah sure lol lmao haha hahaha hehe hmm hm um uh oh ah wow oops sorry please pls plz nevermind test
    testing"""
)
SERVICE = word_set(
    """order orders refund refunds shipping delivery tracking package parcel password login account checkout
    payment paypal coupon discount policy invoice subscription support hours weather joke bot chatbot"""
)
"""Matters that no title answers."""
_CHAT = word_set(
    """good great nice cool awesome amazing fantastic excellent brilliant perfect fine wonderful incredible
    best better top decent solid interesting fun new fresh different really pretty quite super totally
    absolutely actually honestly basically definitely maybe perhaps probably kinda sorta kind sort type
    types lot lots bit little few couple many plenty two three first second third last 1st 2nd 3rd tell give
    find get got gotten getting go going try trying start starting started begin help know think guess
    remember recall forgot forget called named see let lets say said sounds sound seems look looks feel
    feels feeling felt vibe vibes vein style lines along same way close closest akin comparable reminiscent
    resembles resembling reminds alike alternative alternatives follow instead rather already still recently
    lately currently today tonight yesterday weekend right well whats hows whos thats theres ill youre youve
    u ur r ya thing things anyone somebody someone mind care hoping hope wondering curious interested keen
    fancy may might shall havent wasnt done caught ended ending end happens happen whole entire big huge
    enough ideally preferably especially mostly mainly either plus mix mixed blend combines combining
    elements element themes theme themed featuring features contains containing involving involves set based
    heavy free stand count hit hits scratch itch abt bout w n re etc store shop catalog catalogue selection
    far away put take make makes keep hold leave night saying completely thinking heard premise apart aside
    clear devoid drop lose cut easy low lacks spare wouldnt light wait decide tried stop beats bores boring
    sucks excluded interest coming em gift birthday nephew niece releases wheres replacement substitute time
    moment short shorter long longer newer older tag tagged tags labelled labeled category steer steers
    mixes"""
)
FILLER = STOP_WORDS | PRODUCT | ASKING | PRAISE | NEGATION | SHOP | PLEASANTRY | _CHAT
"""A message of only these words describes no story."""
UNSEARCHED = (
    STOP_WORDS
    | (ASKING - word_set("bored popular surprise"))
    | (PRODUCT - word_set("book books comic comics anime"))
    | word_set(
        """like please pls plz hi hello hey thanks really remember recall forgot called think maybe kinda
        good great get gets got give tell find whats thats theres thing things set featuring involving"""
    )
)
"""Left out of a search for a plot. Other filler, such as `first love` or `best friend`, belongs in it."""

COMPOUND_GENRES = {
    "romcom": ("romance", "comedy"),
    "romcoms": ("romance", "comedy"),
    "dramedy": ("drama", "comedy"),
    "lovestory": ("romance",),
    "lovestories": ("romance",),
    "anotherworld": ("isekai",),
    "whodunit": ("mystery",),
    "whodunnit": ("mystery",),
    "comedic": ("comedy",),
    "dramatic": ("drama",),
    "gory": ("gore",),
    "sporty": ("sports",),
    "highschool": ("school",),
    "actionpacked": ("action",),
}
"""Other names for genres, with their spaces left out."""

_GRIM = ("horror", "psychological", "gore", "suspense")
_GENTLE = ("slice-of-life", "iyashikei", "comedy")
_MOODS = {
    "dark darker darkest grim grimmer gritty grittier bleak bleaker disturbing twisted edgy edgier": _GRIM,
    "scary scarier scariest creepy creepier spooky spookier terrifying frightening chilling": ("horror",),
    "funny funnier funniest hilarious laugh laughs silly sillier goofy humorous": ("comedy",),
    "light lighter lighthearted cheerful happy happier uplifting upbeat feelgood cute cuter": _GENTLE,
    "cozy cosy cozier cosier wholesome relaxing calm calmer chill gentle gentler heartwarming": _GENTLE[:2],
    "sad sadder saddest tragic emotional tearjerker cry depressing serious heavier": ("drama",),
    "violent violence bloody bloodier brutal gorier": ("gore", "horror"),
    "exciting thrilling intense faster": ("action", "suspense"),
    "mature grownup": ("seinen", "josei"),
}
MOODS = {word: genres for words, genres in _MOODS.items() for word in words.split()}
"""The genres that suit a mood. One of them is enough."""
OPPOSED = {_GRIM: _GENTLE, _GENTLE: _GRIM, _GENTLE[:2]: _GRIM}
"""The genres that spoil a mood."""

_JAPANESE = {
    "recommend": "おすすめ お勧め お薦め オススメ お奨め 紹介",
    "something": "何か なにか なんか",
    "similar": "みたい のような のように 似た 似て っぽい 同じよう 系の",
    "loved": "好き 大好き すき 面白かった おもしろかった 良かった よかった ハマ はまっ 気に入 ファン",
    "finished": "読み終 読んだ 読みました 読破",
    "want": "読みたい 欲しい ほしい 探して",
    "next": "次",
    "else": "他 ほかに ほかの 別の",
    "more": "もっと",
    "details": "について どんな あらすじ 内容 詳しく 何巻 完結 作者 値段 いくら",
    "stock": "在庫 ありますか あります 売って 買え 買い",
    "tell": "教えて",
    "manga": "漫画 マンガ まんが コミック 作品 物語 ストーリー 話 もの やつ 要素",
    "good": "面白い おもしろい 良い いい",
    "popular": "人気",
    "read": "読め 読む",
    "what": "何",
    "i": "私 僕 俺",
    "it": "それ その これ この",
    "free": "なし 無し 以外 抜き のない がない じゃない ではない いらない 要らない 苦手 嫌い",
    "first": "最初 1番目 一番目 1つ目 一つ目 1冊目 一冊目",
    "second": "2番目 二番目 2つ目 二つ目 2冊目 二冊目",
    "third": "3番目 三番目 3つ目 三つ目 3冊目 三冊目",
    "last": "最後",
    "hello": "こんにちは こんばんは おはよう はじめまして 初めまして よろしく 元気",
    "thanks": "ありがとう どうも 助かり",
    "bye": "さようなら またね おやすみ",
    "ok": "はい いいえ 了解 わかりました 分かりました",
    "please": "ください 下さい お願い",
    "today": "今日",
    "weather": "天気",
    "order": "注文 返品 配送 送料",
    "romcom": "ラブコメ",
    "action": "バトル",
    "scary": "怖い こわい",
    "funny": "笑える ギャグ",
    "sad": "泣ける 悲しい 感動",
    "dark": "暗い ダーク",
    "light": "明るい",
    "cozy": "ほのぼの 癒される",
}
_JAPANESE_TOPICS = """
海賊=pirate 忍者=ninja 魔法=magic 魔女=witch 魔王=demon 悪魔=devil 鬼=demon 勇者=hero 竜=dragon
ドラゴン=dragon 幽霊=ghost 妖怪=youkai ゾンビ=zombie 巨人=giant 猫=cat 犬=dog 野球=baseball
サッカー=soccer バスケ=basketball バレー=volleyball テニス=tennis ボクシング=boxing 将棋=shogi
医者=doctor 先生=teacher 刑事=detective 殺し屋=assassin 復讐=revenge 戦争=war 結婚=marriage
家族=family 幼なじみ=childhood アイドル=idol バンド=band
ゲーム=game 不良=delinquent ヤクザ=yakuza 騎士=knight 姫=princess ダンジョン=dungeon"""
JAPANESE_TOPICS = dict(pair.split("=") for pair in _JAPANESE_TOPICS.split())
"""Enough for a Japanese message to find its subject in an English catalog."""
JAPANESE_PHRASES = {phrase: word for word, phrases in _JAPANESE.items() for phrase in phrases.split()}
"""Each is read as the English word that does the same job."""
