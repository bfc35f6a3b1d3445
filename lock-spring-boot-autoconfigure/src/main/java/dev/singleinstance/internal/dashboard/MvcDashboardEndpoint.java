package dev.singleinstance.internal.dashboard;

import dev.singleinstance.internal.observe.Json;
import java.util.Optional;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.http.ResponseEntity;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** The {@link Dashboard} on Spring MVC, which passes a {@link ResponseEntity} on as it is. */
@WebEndpoint(id = Dashboard.ID, defaultAccess = Access.READ_ONLY)
public final class MvcDashboardEndpoint {
    private final Dashboard dashboard;

    public MvcDashboardEndpoint(Dashboard dashboard) {
        this.dashboard = dashboard;
    }

    @ReadOperation(produces = "*/*")
    public ResponseEntity<Object> withoutSlash() {
        return send(dashboard.withoutSlash());
    }

    @ReadOperation(produces = "*/*")
    public ResponseEntity<Object> below(@Selector(match = Selector.Match.ALL_REMAINING) String... path) {
        Optional<Json> csrf = Optional.ofNullable(RequestContextHolder.getRequestAttributes())
                .filter(request -> Dashboard.needsCsrf(path))
                .map(request -> request.getAttribute(Dashboard.SERVLET_CSRF, RequestAttributes.SCOPE_REQUEST))
                .map(token -> Dashboard.csrf(Dashboard.SERVLET_CSRF, token));
        return send(dashboard.below(path, csrf));
    }

    private static ResponseEntity<Object> send(Dashboard.Reply reply) {
        return ResponseEntity.status(reply.status())
                .headers(headers -> reply.headers().forEach(headers::set))
                .body(reply.body());
    }
}
