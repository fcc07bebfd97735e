# Put your own site in the address. Each article's file name and front matter fill it in.
- url:
    each: "articles/*.md"
    where: {published: true}
    not_before: published_at
    url: "https://example.com/articles/{{ name }}"
    grace: 1d
    grace_from: published_at
