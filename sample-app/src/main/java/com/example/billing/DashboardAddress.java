package com.example.billing;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Logs where the dashboard is, because with {@code server.port=0} nobody else knows. */
@Component
class DashboardAddress {

    private static final Logger log = LoggerFactory.getLogger(DashboardAddress.class);

    @EventListener
    void announce(ApplicationReadyEvent ready) {
        log.info(
                ready.getApplicationContext()
                        .getEnvironment()
                        .resolvePlaceholders(
                                "The dashboard is at http://${server.address}:${local.server.port}${server.servlet.context-path:}"
                                        + "${spring.mvc.servlet.path:}${management.endpoints.web.base-path:/actuator}/singleinstanceui/"));
    }
}
