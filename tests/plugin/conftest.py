def pytest_configure(config):
    config.addinivalue_line("markers", "packaging: builds or installs the project, and so needs a package index")
