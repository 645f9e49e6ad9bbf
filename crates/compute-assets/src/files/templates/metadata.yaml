# Any YAML that you want to keep with this shader.
tags: []
