"""The pages in Firefox."""
from browser.firefox import Firefox
from browser.page_checks import PageChecks
from support import Case


class InFirefox(PageChecks, Case):
    driver = Firefox
