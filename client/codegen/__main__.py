from .modules import generate

for path, source in generate().items():
    path.write_text(source, encoding="utf-8")
