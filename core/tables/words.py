"""Words that give away what a row or a column is, in English and Chinese. All match `plain` text."""

import re

# Names of columns that identify a row, whatever their cells look like.
IDENTIFIER = re.compile(
    r"no|nr|#|serial|unnamed: ?\d+|(.*[ _])?(id|name)|.*(序号|编号|名称|姓名|学号|工号|单号|身份证号?)|id[ _].*"
)
# Names of columns that identify a row if its whole numbers are distinct or of one length; a count must rise.
CODE = re.compile(
    r"(.*[ _])?(no|code|account|card|postcode|zip|zipcode|phone|mobile)([ _]number)?"
    r"|.*(代码|编码|账号|帐号|卡号|证件号码?|邮编|电话|联系方式|手机号?)"
)
NUMBERING = re.compile(r"(.*[ _])?(num|number|index|row|obs|sample|case)|.*(id|号|样本|案例)")
# Names of columns whose whole numbers name things, even where they repeat.
OBJECT = re.compile(
    r"(station|site|well|plot|subject|patient|firm|company|borehole|customer|client|borrower)"
    r"([ _](no|num|number|code))?"
    r"|(loan|contract|policy|order)[ _](no|number)|.*(客户|用户|会员|合同|借据|贷款|设备|样品|档案|批次?)号"
    r"|.*([站井孔桩]号|测点号?|站点|(站|企业|公司|股票|证券|地区)(代码|编码))"
)
# What follows a number that names or ranks a thing, as in 3号, 2车间 or 1级.
NAMING_UNIT = re.compile(r"[#号级类].*|车间|[班组队区矿井线煤]|[采工标][区段]")
GRADED = re.compile(r".*(rating|grade|class|level|rank|risk|tier|等级|评级|级别|评定|风险).*")
REGION = re.compile(r".*(region|zone|country|continent|market|geo|territory|地区|区域|国家).*")
REGION_CODES = {"EU", "APAC", "EMEA", "LATAM", "AMER", "ANZ", "MENA"}
PREDICTION = re.compile(r"predict(ed|ion)([ _].*)?|.*预测(值|结果|等级)")
TARGET = re.compile(r"y|.*(target|label|class|risk|grade|severity|outcome|等级|类别|风险|结果|级别)([ _]?level|e?s)?")
PERIOD = re.compile(r"(.*[ _])?(year|date|began|started|ended|created|timestamp)|.*(年|年份|年度|日期|时间)")
INDICATORS = re.compile(r"(indicator|variable|feature|criteri(on|a))s?|.{0,4}(指标|变量|因素)(名称)?")
UNIT_LABEL = re.compile(r"\(?(units?|单位|量纲)\)?")
UNIT = re.compile(
    r"[\[(].*[\])]|[%‰°$¥€£].*|.*\w/\w.*|[mkcμµng]?(m[23]?|g|l|s|pa|w|v|a|n|j|hz|t)|mpa|kwh|db|ppm|bar|psi|mmhg|bpm|"
    r"min|h|d|k|(year|month|day|hour)s?|usd|eur|cny|rmb|[万亿千]?(元|人|吨|米|个|次|件|户)|[年月周天岁分秒]|个月|小时|无量纲"
)
NOTE = re.compile(r"[*#※].*|(notes?|sources?)\b.*|(注|备注|说明|制表|(数据|资料)?来源).*|.*[^\d]:.*")
YEAR = re.compile(r"(19|20)\d\d")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(\d{{4}}([-/]\d\d?|[-/.]\d\d?[-/.]\d\d?| ?-?q[1-4])|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|\d{{4}}年.*|\d\d?月(\d\d?日)?"
    rf"|(\d\d?[- ])?{_MONTH}[- ,]+\d.*|\d\d?[- ]{_MONTH}|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?)([ t]\d\d?:\d\d.*)?"
)
# Titles of columns that tell what a row is about.
SUBJECT = re.compile(
    r".*(项目|工程|对象|方案|企业|公司|单位|地区|区域|省|市|县|站|点位|断面|[标区管路]段|线路|隧道|矿|设备|型号|客户|供应商|名称).*"
    r"|(.*[ _])?(project|object|alternative|option|site|station|section|company|firm|supplier|customer|asset|plant|"
    r"region|country|province|state|city|county|name)s?([ _].*)?"
)
ABOUT_RATER = re.compile(
    r".*(专家|评委|评分人|姓名|单位|部门|职[称务位]|性别|学历|专业|年龄|来源).*"
    r"|(.*[ _])?(expert|rater|judge|affiliation|organi[sz]ation|department|title|role|gender|sex|field)([ _].*)?|name"
)
REMARK = re.compile(r".*(备注|说明|意见|理由|描述)|(.*[ _])?(remark|comment|note|description|reason)s?")
SERIAL = re.compile(r"no|nr|#|serial|(.*[ _])?(id|code|no|number)|.*(序号|编号|代号|代码|编码)")
