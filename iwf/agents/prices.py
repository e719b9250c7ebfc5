"""What tokens cost, for CLIs that do not say. The prices come with the library; none is fetched."""

from ..api.events import Usage


def cost_of(usage: Usage, default_model: str | None) -> float | None:
    """In US dollars: as reported, or else estimated. None if the model has no known price."""
    model = usage.model or default_model
    if usage.cost_usd is not None or not model:
        return usage.cost_usd
    import genai_prices  # 20 MB

    tokens = genai_prices.Usage(
        input_tokens=max(usage.input_tokens, usage.cached_tokens + usage.cache_write_tokens),
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    try:
        # Some CLIs write provider/model, or add a variant in brackets.
        name = model.rpartition("/")[2].partition("[")[0]
        return float(genai_prices.calc_price(tokens, name).total_price)
    except (LookupError, ValueError):
        return None
