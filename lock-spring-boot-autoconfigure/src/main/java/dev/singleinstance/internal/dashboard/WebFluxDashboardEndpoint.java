package dev.singleinstance.internal.dashboard;

import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The {@link Dashboard} on WebFlux. It finds its exchange where a {@link ServerWebExchangeContextFilter} has put it. */
@WebEndpoint(id = Dashboard.ID, defaultAccess = Access.READ_ONLY)
public final class WebFluxDashboardEndpoint {
    private final Dashboard dashboard;

    public WebFluxDashboardEndpoint(Dashboard dashboard) {
        this.dashboard = dashboard;
    }

    @ReadOperation(produces = "*/*")
    public Mono<WebEndpointResponse<Object>> withoutSlash() {
        return exchange().flatMap(exchange -> send(exchange, dashboard::withoutSlash));
    }

    @ReadOperation(produces = "*/*")
    public Mono<WebEndpointResponse<Object>> below(@Selector(match = Selector.Match.ALL_REMAINING) String... path) {
        return exchange()
                .flatMap(exchange -> (Dashboard.needsCsrf(path)
                                ? exchange.<Mono<Object>>getAttributeOrDefault(Dashboard.REACTIVE_CSRF, Mono.empty())
                                : Mono.empty())
                        .map(token -> Dashboard.csrf(Dashboard.REACTIVE_CSRF, token))
                        .singleOptional()
                        .flatMap(csrf -> send(exchange, () -> dashboard.below(path, csrf))));
    }

    private static Mono<ServerWebExchange> exchange() {
        return Mono.deferContextual(context ->
                Mono.just(ServerWebExchangeContextFilter.getExchange(context).orElseThrow()));
    }

    /** Reading a file blocks. */
    private static Mono<WebEndpointResponse<Object>> send(
            ServerWebExchange exchange, Supplier<Dashboard.Reply> answer) {
        return Mono.fromSupplier(answer)
                .subscribeOn(Schedulers.boundedElastic())
                .map(reply -> {
                    reply.headers().forEach(exchange.getResponse().getHeaders()::set);
                    return new WebEndpointResponse<>(reply.body(), reply.status());
                });
    }
}
