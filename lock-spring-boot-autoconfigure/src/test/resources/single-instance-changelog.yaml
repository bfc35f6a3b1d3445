databaseChangeLog:
  - changeSet:
      id: single-instance-tables
      author: shop
      changes:
        - sqlFile:
            path: dev/singleinstance/jdbc/store-${database}.sql
            stripComments: true
        - sqlFile:
            path: dev/singleinstance/jdbc/steps-${database}.sql
            stripComments: true
