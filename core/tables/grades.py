"""The natural order of grades, from the safest to the riskiest."""

import re
from collections.abc import Collection

from riskmill.core.tables.values import plain

# One scale to a string, one step between semicolons, synonyms between bars.
_SCALES = [
    "none|no|nil|zero; negligible|minimal|insignificant|trivial; very low|vlow|very small|rare; "
    "low|small|minor|slight|weak|light|mild|unlikely; medium low|low medium|moderately low|relatively low; "
    "medium|mid|med|middle|moderate|normal|nominal|average|intermediate|possible; "
    "medium high|moderately high|relatively high|elevated; high|large|big|major|strong|heavy|serious|likely; "
    "very high|vhigh|very large|very strong|severe|almost certain; extreme|extra high|extremely high|critical|intense; "
    "catastrophic",
    "无|没有|安全|正常; 极低|极小|极弱|微|可忽略; 很低|很小|很弱|非常低|轻微; 低|小|弱|轻|少; "
    "较低|较小|较弱|较轻|较少|偏低; "
    "中低|中下; 中|中等|一般|适中; 中高|中上; 较高|较大|较强|较重|较多|偏高; 高|大|强|重|多; "
    "很高|很大|很强|非常高|重大|严重|强烈; "
    "极高|极大|极强|特大|特高|特重|特别重大|特别严重|巨|剧烈|灾难",
    "excellent|outstanding; very good|vgood; good; fair|average|moderate|medium|satisfactory|acceptable|ok; "
    "poor; bad|very poor|unacceptable; very bad",
    "优|优秀|很好|极好; 良|良好|好; 较好; 中|中等|一般; 合格|及格; 较差; 差|坏|不合格|不及格; 很差|极差|劣",
    "很安全|非常安全; 安全|正常|稳定; 较安全|比较安全|较稳定; 基本安全|基本稳定; "
    "一般|一般安全|临界|临界安全|关注|欠稳定; 较危险|较不安全|警告|次; "
    "危险|不安全|异常|不稳定|可疑; 很危险|非常危险|极危险|极不稳定|损失",
    "safe|normal|ok|pass|stable; watch|caution; warning; alert|alarm; "
    "unsafe|danger|dangerous|abnormal|fail|unstable; critical",
    "strongly disagree; disagree; neutral; agree; strongly agree",
    "never; rarely|seldom; sometimes|occasionally; often|frequently; always",
    "no|n|false|否|无|没有; yes|y|true|是|有",
    "green|绿; blue|蓝; yellow|黄; orange|amber|橙; red|红",
    "i; ii; iii; iv; v; vi; vii; viii; ix; x",
    "零; 一; 二; 三; 四; 五; 六; 七; 八; 九; 十",
    "甲; 乙; 丙; 丁; 戊",
]
_RANKS = [{word.strip(): rank for rank, step in enumerate(s.split(";")) for word in step.split("|")} for s in _SCALES]
_AFFIXES = re.compile(r"\b(?:risk|level|grade|class|stage)\b|^第|风险|危害|污染|预警|岩爆|等级|[级类度色警档]")


def _stem(word: str) -> str:
    return " ".join(_AFFIXES.sub("", re.sub(r"[-_]", " ", plain(word))).split())


def ranks(words: Collection[str]) -> dict[str, float]:
    """Rank as many of the words as one scale knows. Numbered grades, such as 3级 or 1-low, go by number."""
    stems = {word: _stem(word) for word in words}
    found: list[dict[str, float]] = [{w: scale[s] for w, s in stems.items() if s in scale} for scale in _RANKS]
    found.append({w: int(m[1]) for w, s in stems.items() if (m := re.fullmatch(r"(\d{1,2})(?:[ .、]+\D+|等)?", s))})
    found.append({w: _RANKS[-3][m[1]] for w, s in stems.items() if (m := re.fullmatch(r"(i{1,3}|iv|v)[ (等].*", s))})
    return max(found, key=len)
