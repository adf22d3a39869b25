"""The scales that grades are named on, each from its safest step to its riskiest."""


def _ranks(scale: str) -> dict[str, int]:
    """Read a scale with one step between semicolons, and synonyms between bars."""
    return {word.strip(): rank for rank, step in enumerate(scale.split(";")) for word in step.split("|")}


def _with_notches(steps: str, notches: tuple[str, ...]) -> dict[str, int]:
    return _ranks(";".join(step + notch for step in steps.split() for notch in notches))


_WORDS = [
    "none|no|nil|zero; negligible|minimal|insignificant|trivial; very low|vlow|very small|rare; "
    "low|small|minor|slight|weak|light|mild|unlikely; medium low|low medium|moderately low|relatively low; "
    "medium|mid|med|middle|moderate|normal|nominal|average|intermediate|possible; "
    "medium high|moderately high|relatively high|elevated; high|large|big|major|strong|heavy|serious|likely; "
    "very high|vhigh|very large|very strong|severe|almost certain; extreme|extra high|extremely high|critical|intense; "
    "catastrophic",
    "无|没有|安全|正常; 极低|极小|极弱|微|可忽略; 很低|很小|很弱|非常低|轻微; 低|小|弱|轻|少|稍有; "
    "较低|较小|较弱|较轻|较少|偏低; "
    "中低|中下; 中|中等|一般|适中; 中高|中上; 较高|较大|较强|较重|较多|偏高|显著; 高|大|强|重|多; "
    "很高|很大|很强|非常高|重大|严重|强烈; "
    "极|极其|极高|极大|极强|特大|特高|特重|特别重大|特别严重|巨|剧烈|灾难",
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
    "green|绿|无; blue|蓝; yellow|黄; orange|amber|橙; red|红",
    # Air quality, in China and in the United States
    "优; 良; 轻微; 轻; 中; 中重; 重; 严重",
    "excellent; good; lightly polluted|light pollution; moderately polluted|moderate pollution; "
    "heavily polluted|heavy pollution; severely polluted|severe pollution",
    "good; moderate; unhealthy for sensitive groups; unhealthy; very unhealthy; hazardous",
]
WORDS = list(map(_ranks, _WORDS))
NUMERALS = _ranks(
    "零; i|一|甲; ii|二|乙; iii|三|丙; iv|四|丁; v|五|戊|劣四; vi|六|劣v|劣五; vii|七; viii|八; ix|九; x|十; xi; xii",
)
LETTERS = _with_notches("a b c d e f g", ("+", "", "-"))
RATINGS = [
    _with_notches("aaa aa a bbb bb b ccc cc c d", ("+", "", "-")),
    _with_notches("aaa aa a baa ba b caa ca c", ("1", "", "2", "3")),
]
